# gdb's printers: a file to install, and a copy that every program carries.

set(printers ${PROJECT_BINARY_DIR}/gdb/printers.py)
configure_file(interop/gdb/printers.py ${printers} @ONLY)
install(FILES ${printers} DESTINATION ${CMAKE_INSTALL_DATADIR}/cohort/gdb)

# gdb runs all embedded scripts in one scope, so this one asks for its own.
file(READ ${printers} script)
string(HEX "exec(r'''${script}''', {})\n" script_bytes)
string(REGEX REPLACE "(..)" ".byte 0x\\1;" script_bytes ${script_bytes})
configure_file(interop/gdb/embedded.hpp.in ${PROJECT_BINARY_DIR}/gdb/embedded.hpp @ONLY)
