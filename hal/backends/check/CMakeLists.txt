gimbal_backend(check SOURCES access_checker.cpp check.cpp LINK gimbal_host_device)
