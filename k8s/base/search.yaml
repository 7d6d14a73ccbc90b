apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 2
  minReadySeconds: 30 # callers look the name up again before the next replica goes
  selector:
    matchLabels: {app.kubernetes.io/component: search}
  template:
    metadata:
      labels: {app.kubernetes.io/component: search}
    spec:
      containers:
        - name: edgewise
          args: [service, search]
          env:
            - name: EDGEWISE_POSTGRES__PASSWORD
              valueFrom: {secretKeyRef: {name: keys, key: POSTGRES_PASSWORD}}
            - name: EDGEWISE_QDRANT__KEY
              valueFrom: {secretKeyRef: {name: keys, key: QDRANT_KEY}}
          resources:
            requests: {cpu: 500m, memory: 1280Mi}
            limits: {memory: 4Gi} # large query pictures take up to 2 GB
---
apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  clusterIP: None # callers spread their calls over all replicas
  publishNotReadyAddresses: true # `edgewise reindex` must reach one that cannot serve the old recipe
  selector: {app.kubernetes.io/component: search}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: search
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: search}
