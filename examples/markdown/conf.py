project = "My kernels"
extensions = ["tiledoc", "myst_parser"]
