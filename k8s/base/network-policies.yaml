# Nothing passes unless it is listed here or in an overlay.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: edgewise}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/name: edgewise}}
      ports: [{port: 50051}]
    - from:
        - namespaceSelector: {matchLabels: {edgewise/monitoring: "true"}}
      ports: [{port: 9464}]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/component: search}}
      ports: [{port: 50051}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: gateway}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {edgewise/client: "true"}}
      ports: [{port: 50051}, {port: 8080}]
  egress:
    - to: # cameras: RTSP and MJPEG, on private networks
        - ipBlock: {cidr: 10.0.0.0/8}
        - ipBlock: {cidr: 172.16.0.0/12}
        - ipBlock: {cidr: 192.168.0.0/16}
      ports: [{port: 554}, {port: 8554}, {port: 322}, {port: 80}, {port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: outputs
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: search}
  policyTypes: [Egress]
  egress:
    - to: # webhooks, Home Assistant and MQTT, on private networks
        - ipBlock: {cidr: 10.0.0.0/8}
        - ipBlock: {cidr: 172.16.0.0/12}
        - ipBlock: {cidr: 192.168.0.0/16}
      ports: [{port: 80}, {port: 443}, {port: 1883}, {port: 8123}, {port: 8883}]
