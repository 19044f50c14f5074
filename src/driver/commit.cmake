# Run by every build: writes the commit of SOURCE to the header OUTPUT, and leaves that untouched if it is current.
file(STRINGS ${SOURCE}/.commit commit LIMIT_COUNT 1)
if(NOT commit MATCHES "^[0-9a-f]+$" AND EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} rev-parse HEAD
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND git -C ${SOURCE} --no-optional-locks status --porcelain --untracked-files=no
    OUTPUT_VARIABLE changes ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+$")
  set(commit unknown)
elseif(changes)
  string(APPEND commit ", with changes")
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#define RP_COMMIT \"${commit}\"\n")
