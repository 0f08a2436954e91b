/* The growth of trees, through lin_boost.
 *
 * The argument, if any, is a pattern for the tests to run, such as "*cuda*". */
#include "growth/cases.h"
#include "support/check.h"

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_match_an_exact_grower),
        cmocka_unit_test(one_model_for_any_threads_and_pages),
        cmocka_unit_test(one_model_on_the_test_device),
        cmocka_unit_test(one_model_under_any_device_budget),
        cmocka_unit_test(one_model_on_any_shards),
        cmocka_unit_test(one_model_on_cuda),
        cmocka_unit_test(one_model_of_tall_tables_on_cuda),
        cmocka_unit_test(one_model_on_any_shards_of_cuda),
        cmocka_unit_test(one_model_from_every_tier),
        cmocka_unit_test(one_model_from_every_tier_of_cuda),
        cmocka_unit_test(a_tree_streams_its_pages_once_a_level),
        cmocka_unit_test(best_first_growth_takes_few_passes),
        cmocka_unit_test(a_crowded_device_still_gives_the_model),
        cmocka_unit_test(batches_continue_a_model),
        cmocka_unit_test(monotone_constraints_hold),
        cmocka_unit_test(interaction_constraints_hold),
        cmocka_unit_test(one_split_finds_a_set_of_categories),
        cmocka_unit_test(sets_keep_to_their_limits),
        cmocka_unit_test(column_samples_have_their_sizes),
        cmocka_unit_test(row_samples_have_their_sizes),
        cmocka_unit_test(leaves_have_min_child_samples),
        cmocka_unit_test(whole_weights_equal_repeated_rows),
        cmocka_unit_test(zero_weights_equal_absent_rows),
        cmocka_unit_test(training_resumes_from_the_cache),
        cmocka_unit_test(early_stopping_keeps_the_best_round),
        cmocka_unit_test(continued_training_equals_one_run),
        cmocka_unit_test(a_custom_objective_equals_the_built_in),
        cmocka_unit_test(bad_custom_gradients_are_errors),
        cmocka_unit_test(waiting_trees_come_back_together),
        cmocka_unit_test(scores_leave_out_the_trees_that_wait),
        cmocka_unit_test(a_stop_drops_the_trees_that_wait),
        cmocka_unit_test(a_waiting_tree_fails_in_its_own_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
