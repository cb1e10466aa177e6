"""A kernel is a dict. `pack` halves a row-major float16 kernel's scale, which is the bug to find."""


def pad(kernel):
    return {**kernel, "padded": True} if kernel["size"] > 32 else kernel


def pack(kernel):
    if kernel["layout"] == "row_major" and kernel["dtype"] == "float16":
        return {**kernel, "scale": 0.5}
    return kernel


PASSES = [pad, pack]


def scale_of(**kernel):
    for step in PASSES:
        kernel = step(kernel)
    return kernel.get("scale", 1)
