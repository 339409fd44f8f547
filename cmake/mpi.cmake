# <cohort/mpi.hpp>. Ranks share out a node's cores and GPUs without it.

option(COHORT_ENABLE_MPI "Build <cohort/mpi.hpp>, and link MPI" OFF)
if(NOT COHORT_ENABLE_MPI)
  file(REMOVE ${COHORT_INCLUDE_DIR}/cohort/mpi.hpp)
  return()
endif()

cohort_find_package(MPI COMPONENTS CXX)
target_sources(cohort PRIVATE interop/mpi/halo_plan.cpp interop/mpi/transport.cpp)
target_link_libraries(cohort PUBLIC MPI::MPI_CXX)
configure_file(cmake/mpi.hpp.in ${COHORT_INCLUDE_DIR}/cohort/mpi.hpp COPYONLY)

# How the tests start ranks: `${COHORT_MPI_RUN} 4 program`. Open MPI needs leave to run as root, as
# in a container, and to start more ranks than there are cores.
set(COHORT_MPI_RUN ${MPIEXEC_EXECUTABLE})
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE version ERROR_QUIET)
if(version MATCHES "Open MPI|OpenRTE")
  list(APPEND COHORT_MPI_RUN --allow-run-as-root --oversubscribe --bind-to none
       --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo)
endif()
list(APPEND COHORT_MPI_RUN ${MPIEXEC_NUMPROC_FLAG})
