# `cmake --install build` installs the binary, and `cmake --build build --target package` makes a .deb.
include(GNUInstallDirs)
set(package_files "${CMAKE_CURRENT_LIST_DIR}/package")

install(TARGETS eindb)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)

# The service names /usr/bin/eindb, so only the package has it.
install(FILES "${package_files}/eindb.service" DESTINATION lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES "${package_files}/eindb.env" DESTINATION /etc/default RENAME eindb
        PERMISSIONS OWNER_READ OWNER_WRITE COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The eindb project")
set(CPACK_PACKAGE_DESCRIPTION
    "Stores dense and sparse tensors durably, and computes on them over HTTP.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Other builds of OpenBLAS have the same soname, and not all are safe on several threads.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-pthread, passwd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    "${package_files}/conffiles" "${package_files}/postinst" "${package_files}/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
