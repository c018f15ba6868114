extensions = ["tiledoc"]
tiledoc_gpus = ["sm_90"]
