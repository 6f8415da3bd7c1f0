"""The last stage: headers, C drivers, assembly files and the manifest around the kernels."""
