add_library(hsicov_stream STATIC
  fill_probe.c invalid.c card_slab.c labels.c layer.c layers.c loader.c plan.c scoring.c screen.c stream.c strip.c strip_plan.c
  stripes.c summing.c work.c)
target_link_libraries(hsicov_stream PUBLIC hsicov_core)
