hsicov_test(core_machine SOURCES machine.c LIBRARIES hsicov_api)
hsicov_test(core_moments SOURCES moments.c)
hsicov_test(core_plan SOURCES plan.c LIBRARIES hsicov_cpu)
hsicov_test(core_validity SOURCES validity.c)
