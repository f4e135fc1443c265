add_library(hsicov_engine STATIC
  context.c covariance.c job.c transform.c
  input/align.c input/fill.c input/identity.c input/input.c input/layer_file.c input/layers.c input/sensor.c
  model/apply.c model/denoise.c model/footprint.c model/local_rx.c model/model.c model/nearest.c model/project.c
  model/best.c model/target.c model/target_units.c model/rebuild.c model/shortlist.c model/trim.c model/wild.c
  model/classifier.c model/labelling.c
  pass/devices.c pass/forecast.c pass/kept.c pass/live_bands.c pass/pass.c pass/strips.c
  plume/air_mass.c plume/elements.c plume/gas_inputs.c plume/gas_job.c plume/groups.c plume/plume.c plume/shelf.c
  plume/survey.c plume/survey_search.c plume/warnings.c
  results/estimate.c results/results.c results/singular.c results/warnings.c
  sums/accumulate.c sums/columns.c sums/pool.c sums/ranks.c sums/stored.c)
target_link_libraries(hsicov_engine PUBLIC hsicov_analysis hsicov_cpu hsicov_gpu hsicov_io hsicov_stream
                      PRIVATE PkgConfig::OPENBLAS)

# A square root that may set errno is not vectorised.
set_source_files_properties(model/nearest.c PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
