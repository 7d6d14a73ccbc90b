apiVersion: apps/v1
kind: Deployment
metadata:
  name: descriptor
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: descriptor}
  template:
    metadata:
      labels: {app.kubernetes.io/component: descriptor}
    spec:
      containers:
        - name: edgewise
          args: [service, descriptor]
          resources:
            requests: {cpu: 600m, memory: 704Mi}
            limits: {memory: 1536Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: descriptor
spec:
  selector: {app.kubernetes.io/component: descriptor}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: descriptor
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: descriptor}
