# Edgewise with its own Kafka, PostgreSQL, Qdrant and object store: one pod each, on default volumes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: edgewise
resources:
  - ../../base
  - kafka.yaml
  - postgres.yaml
  - qdrant.yaml
  - seaweedfs.yaml
  - network-policies.yaml
components:
  # - ../../components/keda
  # - ../../components/prometheus-operator
images:
  - name: edgewise
    newName: registry.example.com/edgewise
patches:
  - path: every-store.yaml
    target: {kind: StatefulSet}
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - EDGEWISE_KAFKA__SERVERS=kafka.edgewise.svc:9092 # in full, since KEDA reads it in another namespace
      - EDGEWISE_POSTGRES__URL=postgresql://edgewise@postgres:5432/edgewise
      - EDGEWISE_QDRANT__URL=http://qdrant:6334
      - EDGEWISE_S3__ENDPOINT=http://seaweedfs:8333
      - EDGEWISE_S3__BUCKET=pictures
      - EDGEWISE_S3__REGION=us-east-1
