# The gateway, with the lock in a ConfigMap and each replica's state on a volume. docs/kubernetes.md has the set-up.
apiVersion: v1
kind: Service
metadata:
  name: mcp-gateway
spec:
  selector: { app: mcp-gateway }
  # A legacy client's session lives on one replica.
  sessionAffinity: ClientIP
  ports: [{ name: http, port: 8095 }]
---
# Gives each replica a name of its own, for admin actions: mcp-gateway-0.mcp-gateway-replicas
apiVersion: v1
kind: Service
metadata:
  name: mcp-gateway-replicas
spec:
  clusterIP: None
  selector: { app: mcp-gateway }
  ports: [{ name: http, port: 8095 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mcp-gateway
spec:
  serviceName: mcp-gateway-replicas
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: mcp-gateway }
  template:
    metadata:
      labels: { app: mcp-gateway }
    spec:
      automountServiceAccountToken: false
      # The gateway waits up to 25 seconds for calls in flight.
      terminationGracePeriodSeconds: 40
      # The pod's pause process then reaps what servers leave behind.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: registry.example.com/mcp-baseline:0.2.0
          args:
            [serve, --host, 0.0.0.0, --lock, /etc/mcp-baseline/mcp-lock.json, --state-dir, /var/lib/mcp-baseline/state]
          ports: [{ name: http, containerPort: 8095 }]
          # Every ${VAR} that the lock names: the gateway's tokens and the servers' credentials.
          envFrom: [{ secretRef: { name: mcp-gateway } }]
          env: [{ name: HOME, value: /tmp }]
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          lifecycle:
            # New requests keep coming until every proxy has heard that the pod is leaving.
            preStop: { exec: { command: [sleep, "5"] } }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            # The whole folder: a subPath mount never sees a new lock.
            - { name: lock, mountPath: /etc/mcp-baseline, readOnly: true }
            - { name: state, mountPath: /var/lib/mcp-baseline }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: lock, configMap: { name: mcp-lock } }
        - { name: tmp, emptyDir: {} }
  # Holds, quarantines and the audit log must outlast the pod.
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
