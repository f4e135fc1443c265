hsicov_test(analysis_matrices SOURCES matrices.c scenes.c LIBRARIES hsicov_analysis)
hsicov_test(analysis_projections SOURCES projections.c scenes.c LIBRARIES hsicov_analysis)
