# Exported C is made of the program's own text, so that the two cannot drift apart. account.h becomes EXPORT_ACCOUNT.
foreach(file
    ../data/base/exact.h ../data/features/formulas.h ../data/features/across.h ../data/features/longer_bar.h
    ../gpu/lanes.h ../gpu/nodes.h ../gpu/networks.h ../gpu/scalar_evaluator.h ../gpu/rules.h ../gpu/steps/factor_fit.h
    core/trading/account.h core/trading/locks.h core/trading/session_hours.h core/trading/position.h
    core/portfolio/risk_model.h core/portfolio/sizing.h core/portfolio/limits.h
    formats/export/c/interface.h formats/export/c/tables.h formats/export/c/inputs.h formats/export/c/trading.h
    formats/export/c/step.h)
  get_filename_component(name ${file} NAME_WE)
  string(TOUPPER ${name} name)
  embed(evotrade_app EXPORT_${name} ${file})
endforeach()

# core/MODEL/exported_step.h becomes MODEL_STEP.
file(GLOB steps CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} core/*/exported_step.h)
foreach(file ${steps})
  string(REGEX REPLACE "core/(.*)/.*" "\\1_STEP" name ${file})
  string(TOUPPER ${name} name)
  embed(evotrade_app ${name} ${file})
endforeach()

foreach(name header types functions bars champion portfolio)
  string(TOUPPER ${name} symbol)
  embed(evotrade_app PINE_${symbol} formats/export/pine/${name}.pine)
endforeach()

embed(evotrade_app PYTHON_INIT formats/export/python/__init__.py)
foreach(name formulas panel portfolio trading strategy freqtrade_champion)
  string(TOUPPER ${name} symbol)
  embed(evotrade_app PYTHON_${symbol} formats/export/python/${name}.py)
endforeach()
