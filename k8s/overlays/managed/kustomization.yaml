# Edgewise on a Kafka, a PostgreSQL, a Qdrant and a bucket that are run elsewhere. Put in their addresses.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: edgewise
resources:
  - ../../base
  - network-policies.yaml
components:
  # - ../../components/keda
  # - ../../components/keda-sasl
  # - ../../components/prometheus-operator
images:
  - name: edgewise
    newName: registry.example.com/edgewise
patches:
  - path: kafka-login.yaml
    target: {kind: Deployment}
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - EDGEWISE_KAFKA__SERVERS=kafka.example.com:9093
      - EDGEWISE_KAFKA__TLS=true
      - EDGEWISE_KAFKA__SASL_MECHANISM=SCRAM-SHA-512
      - EDGEWISE_KAFKA__REPLICAS=3
      # If your provider has an authority of its own, mount its certificate and name that file instead.
      - EDGEWISE_POSTGRES__URL=postgresql://edgewise@postgres.example.com:5432/edgewise?sslmode=verify-full&sslrootcert=/etc/ssl/certs/ca-certificates.crt
      - EDGEWISE_QDRANT__URL=https://qdrant.example.com:6334
      - EDGEWISE_QDRANT__REPLICAS=2
      - EDGEWISE_S3__ENDPOINT=https://s3.example.com:443
      - EDGEWISE_S3__BUCKET=pictures
      - EDGEWISE_S3__REGION=us-east-1
