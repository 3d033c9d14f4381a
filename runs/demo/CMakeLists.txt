add_executable(pi pi.cpp)
target_link_libraries(pi PRIVATE MPI::MPI_CXX)
set_target_properties(pi PROPERTIES UNSANITIZED ON)
