# What the six Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      labels: {app.kubernetes.io/name: edgewise}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service called edgewise would set EDGEWISE_PORT
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: edgewise
          image: edgewise:0.1.0
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: EDGEWISE_WRITE_KEYS
              valueFrom: {secretKeyRef: {name: keys, key: WRITE_KEYS}}
            - name: READ_KEYS
              valueFrom: {secretKeyRef: {name: keys, key: READ_KEYS}}
            - name: METRICS_KEY
              valueFrom: {secretKeyRef: {name: keys, key: METRICS_KEY}}
            - name: EDGEWISE_READ_KEYS
              value: $(READ_KEYS),$(METRICS_KEY)
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50050, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            grpc: {port: 50050, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 50050}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 3Gi} # a gateway keeps up to 2 GiB of large uploads here
