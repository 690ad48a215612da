"""From a graph of ATen ops to one that calls Lanewise's kernels.

    record     runs a function on fake tensors, and gives its graph
    aten       says what each op computes, as an expression
    index      follows an element through views
    region     follows some results back to tensors in memory
    kernels    turns what it finds into a kernel and its arguments
    heads      joins the launches for q and for k
    outline    chooses the results that are stored, and which share a kernel
    rewrite    writes the new graph
"""
