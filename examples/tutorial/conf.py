project = "My kernels"
extensions = ["tiledoc"]
