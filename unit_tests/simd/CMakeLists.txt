# Packs, and kernels over them.
cohort_add_test(simd_vectorized_test vectorized_test.cpp LABELS host)
