/* cases.h: the tests of growth, by file. */
#ifndef LIN_TESTS_GROWTH_CASES_H
#define LIN_TESTS_GROWTH_CASES_H

/* exact.c */
void splits_match_an_exact_grower(void **state);

/* identity.c */
void one_model_for_any_threads_and_pages(void **state);
void one_model_on_the_test_device(void **state);
void one_model_under_any_device_budget(void **state);
void one_model_on_any_shards(void **state);
void one_model_on_cuda(void **state);
void one_model_of_tall_tables_on_cuda(void **state);
void one_model_on_any_shards_of_cuda(void **state);

/* paging.c */
void one_model_from_every_tier(void **state);
void one_model_from_every_tier_of_cuda(void **state);
void a_tree_streams_its_pages_once_a_level(void **state);
void best_first_growth_takes_few_passes(void **state);
void a_crowded_device_still_gives_the_model(void **state);
void batches_continue_a_model(void **state);

/* rules.c */
void monotone_constraints_hold(void **state);
void interaction_constraints_hold(void **state);
void one_split_finds_a_set_of_categories(void **state);
void sets_keep_to_their_limits(void **state);
void column_samples_have_their_sizes(void **state);
void row_samples_have_their_sizes(void **state);
void leaves_have_min_child_samples(void **state);
void whole_weights_equal_repeated_rows(void **state);
void zero_weights_equal_absent_rows(void **state);

/* rounds.c */
void training_resumes_from_the_cache(void **state);
void early_stopping_keeps_the_best_round(void **state);
void continued_training_equals_one_run(void **state);
void a_custom_objective_equals_the_built_in(void **state);
void bad_custom_gradients_are_errors(void **state);

/* waiting.c */
void waiting_trees_come_back_together(void **state);
void scores_leave_out_the_trees_that_wait(void **state);
void a_stop_drops_the_trees_that_wait(void **state);
void a_waiting_tree_fails_in_its_own_round(void **state);

#endif
