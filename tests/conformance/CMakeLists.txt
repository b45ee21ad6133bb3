gimbal_test(conformance LINK Gimbal::conformance)
