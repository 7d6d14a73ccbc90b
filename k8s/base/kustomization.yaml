# The six services. An overlay says where Kafka, PostgreSQL, Qdrant and the object store are.
# Requests are for ten images a second in the deep profile, from `python -m benchmarks.services`.
# Those for memory have room for the full profile, whose descriptor keeps up with about a third as many images.
# There are no CPU limits: the number of workers bounds that, without throttling heartbeats.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: edgewise
resources:
  - namespace.yaml
  - gateway.yaml
  - edge.yaml
  - grouping.yaml
  - segmentation.yaml
  - descriptor.yaml
  - search.yaml
  - network-policies.yaml
patches:
  - path: every-service.yaml
    target: {kind: Deployment}
  - path: stores-pictures.yaml
    target: {kind: Deployment, name: gateway|search}
configMapGenerator:
  - name: settings
    literals:
      - EDGEWISE_HOST=0.0.0.0
      - EDGEWISE_HEALTH_PORT=50050
      - EDGEWISE_SEARCH_SERVER=search:50051
      - EDGEWISE_WORKERS=1 # the default is the node's cores, whatever the pod may use
      - EDGEWISE_KAFKA__PARTITIONS=6
