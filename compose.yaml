x-chanvault: &chanvault
  build: .
  init: true
  restart: unless-stopped
  volumes: ["data:/data"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  daemon:
    <<: *chanvault
    command: [run, --wait]

  server:
    <<: *chanvault
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    depends_on: [daemon]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/robots.txt')"]
      interval: 1m

volumes:
  data:
