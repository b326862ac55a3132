//! Launch files: the arguments and results of one run of a GPU kernel.
