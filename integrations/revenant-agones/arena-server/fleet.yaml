# A fleet of arena servers, with five kept Ready. README.md explains the figures.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  replicas: 5
  scheduling: Packed
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7654
          protocol: UDP
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 8
      template:
        spec:
          containers:
            - name: arena
              # Push the image to a registry that your cluster can reach, and name it here.
              image: arena-server:0.1.0
              args: ["--seats", "8", "--round-seconds", "300"]
              resources:
                requests:
                  cpu: 150m
                  memory: 40Mi
                # A CPU limit would pause the server in the middle of a frame.
                limits:
                  memory: 128Mi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                runAsNonRoot: true
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: arena
spec:
  fleetName: arena
  policy:
    type: Buffer
    buffer:
      bufferSize: 5
      minReplicas: 5
      maxReplicas: 100
