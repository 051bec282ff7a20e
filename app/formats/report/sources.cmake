embed(evotrade_app REPORT_HTML formats/report/page/report.html)
embed(evotrade_app REPORT_CSS formats/report/page/report.css)
foreach(script formats charts network trades accounts risk holdings members sections)
  string(TOUPPER ${script} name)
  embed(evotrade_app REPORT_${name}_JS formats/report/page/${script}.js)
endforeach()

find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs DOC "dygraphs 2, for the report's charts")
find_file(DYGRAPHS_LICENCE NAMES copyright LICENSE.txt PATHS /usr/share/doc/libjs-dygraphs NO_DEFAULT_PATH
          DOC "Its licence, which each report carries")
if(DYGRAPHS_SCRIPT AND DYGRAPHS_LICENCE)
  embed(evotrade_app DYGRAPHS_JS ${DYGRAPHS_SCRIPT})
  embed(evotrade_app DYGRAPHS_NOTICE ${DYGRAPHS_LICENCE})
else()
  message(WARNING "libjs-dygraphs was not found, so this build cannot write reports. Where there is no such package, "
                  "as on Ubuntu 22.04, docs/report.md says how to take it from npm.")
  set_source_files_properties(formats/report/page.c PROPERTIES COMPILE_DEFINITIONS WITHOUT_DYGRAPHS)
endif()
