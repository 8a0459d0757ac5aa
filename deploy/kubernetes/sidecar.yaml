# A gateway in each pod of a service, all on one Redis. It needs Kubernetes 1.29 or later. See docs/deployment.md.
#
#   kubectl create secret generic orders-semel \
#     --from-literal=store-url=redis://redis:6379 --from-literal=admin-token="$(openssl rand -hex 16)"
#   kubectl apply -f deploy/kubernetes/sidecar.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-semel
data:
  semel.yaml: |
    listen: 0.0.0.0:8080
    admin:
      listen: 0.0.0.0:9901
      token: ${SEMEL_ADMIN_TOKEN}
    store:
      url: ${SEMEL_STORE}
      namespace: orders
    shutdown:
      delay: 5s       # keep accepting while the pod leaves its Service
      timeout: 25s
    upstreams:
      app:
        targets: [http://127.0.0.1:9000]
        timeout: 20s
        freshConnections: true
    routes:
      - upstream: app
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9901"
    spec:
      # shutdown.delay and shutdown.timeout, 5 s for the last writes, and 10 s for the app to stop.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # A Service named semel or semel-admin would otherwise add SEMEL_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }

      # The APP is the native sidecar, and Semel the main container. Kubernetes starts a native sidecar first and stops it
      # last, so the app is there for all of Semel's drain. The other way round, every rollout would leave unknown keys.
      initContainers:
        - name: app
          restartPolicy: Always
          image: semel:0.2.0   # your app; the demo's backend stands in for it
          args: [demo, --backend-only, --backend, "127.0.0.1:9000"]
          # The app listens on loopback, so that nothing gets past Semel. The kubelet cannot reach it there, hence exec.
          startupProbe:
            exec: &app-probe
              command: [semel-health, "9000", /orders]
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            exec: *app-probe
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 256Mi }
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: app-tmp, mountPath: /tmp }

      containers:
        - name: semel
          image: semel:0.2.0
          env:
            - name: SEMEL_STORE
              valueFrom:
                secretKeyRef: { name: orders-semel, key: store-url }
            - name: SEMEL_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: orders-semel, key: admin-token }
            # Semel runs an event loop for each processor. With no CPU limit, that would be all of the node's.
            - { name: JAVA_OPTS, value: "-XX:ActiveProcessorCount=2" }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: admin, containerPort: 9901 }
          # No probe depends on the store, or one outage of Redis would remove or restart every pod.
          startupProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            periodSeconds: 10
            timeoutSeconds: 5
          # The limit sets how much it may buffer, and leaves room for the second JVM of a `kubectl exec ... semel keys`.
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext: *confined
          volumeMounts:
            # The whole folder: a subPath mount never sees a changed ConfigMap.
            - { name: config, mountPath: /etc/semel, readOnly: true }

      volumes:
        - { name: config, configMap: { name: orders-semel } }
        - { name: app-tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  selector: { app: orders }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: orders }
