braid_data(pam/braid share/braid/pam/braid)
braid_data(confine.nft share/braid/confine.nft)
braid_data(systemd/braid-keeper.socket lib/systemd/system/braid-keeper.socket)
braid_data(systemd/sysusers.conf lib/sysusers.d/braid.conf)

# These name programs by their paths, and the prefix may be given as late as `cmake --install`.
foreach(unit braid.service braid-keeper@.service)
  install(CODE "
    set(prefix \"\${CMAKE_INSTALL_PREFIX}\")
    set(installed \"\${prefix}/lib/systemd/system/${unit}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/${unit}\" \"\$ENV{DESTDIR}\${installed}\" @ONLY)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${installed}\")")
endforeach()
