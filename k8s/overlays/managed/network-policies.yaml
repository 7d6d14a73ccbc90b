# By port alone. Add a `to` with your providers' address ranges, and keep the ports in step with the settings.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-kafka
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: edgewise}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 9093}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-postgres
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: search}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-qdrant
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: search}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 6334}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-bucket
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [gateway, search]}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
