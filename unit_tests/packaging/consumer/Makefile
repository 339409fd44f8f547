# A project that gets its flags from Makefile.kokkos.
KOKKOS_DEVICES = "OpenMP,Emulator"
include $(KOKKOS_PATH)/Makefile.kokkos

by_make: kokkos.o $(KOKKOS_LINK_DEPENDS)
	$(CXX) $(KOKKOS_LDFLAGS) $< $(KOKKOS_LIBS) -o $@

%.o: %.cpp $(KOKKOS_CPP_DEPENDS)
	$(CXX) $(KOKKOS_CPPFLAGS) $(KOKKOS_CXXFLAGS) -c $<

clean: kokkos-clean
	rm -f *.o
