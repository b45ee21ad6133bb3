# A program of its own, since it replaces operator new.
gimbal_test(allocation LINK Gimbal::ml gimbal_allocation_counter)
gimbal_add_kernels(allocation_tests FILES accumulate.kernel)
