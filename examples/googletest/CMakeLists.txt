cmake_minimum_required(VERSION 3.21)
project(stack_optimizer CXX)

find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()

execute_process(
  COMMAND passcov --include-dir
  OUTPUT_VARIABLE PASSCOV_INCLUDE OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_executable(optimizer_test optimizer.cpp optimizer_test.cpp)
target_include_directories(optimizer_test PRIVATE ${PASSCOV_INCLUDE})
target_link_libraries(optimizer_test GTest::gtest_main)
gtest_discover_tests(optimizer_test DISCOVERY_TIMEOUT 60)
