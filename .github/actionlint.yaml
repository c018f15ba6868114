self-hosted-runner:
  labels: ["sm_*"]
