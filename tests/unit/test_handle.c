/* What holds for a whole public call, whatever became of an error on its way. */
#include "api/common.h"
#include "unit.h"

static oxp_status conclude(handle *h)
{
    oxp_status status = handle_status(h, NULL);
    handle_free(h);
    return status;
}

TEST(a_lack_of_memory_that_was_set_aside_fails_that_call_alone)
{
    handle *h = handle_new(sizeof *h, NULL);
    no_memory(&(error){0});
    assert_int_equal(conclude(h), OXP_ERROR_MEMORY);

    h = handle_new(sizeof *h, NULL);
    error_set(&(error){0}, ERROR_INPUT, "a file that is not needed");
    assert_int_equal(conclude(h), OXP_OK);
}

static bool refuse(void *user, const oxp_progress *event)
{
    (void)event;
    ++*(int *)user;
    return false;
}

TEST(one_refusal_holds_until_the_call_ends)
{
    int calls = 0;
    handle *h = handle_new(sizeof *h, NULL);
    progress listener = handle_listener(h, refuse, &calls);
    progress_say(&listener, PROGRESS_DETAIL, "a line");
    assert_false(progress_check(&(error){0}));
    assert_false(progress_check(&(error){0}));
    assert_int_equal(calls, 1);
    error_set(&h->err, ERROR_INPUT, "what the refusal was taken for");
    assert_int_equal(conclude(h), OXP_ERROR_CANCELLED);
    assert_true(progress_check(&(error){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lack_of_memory_that_was_set_aside_fails_that_call_alone),
        cmocka_unit_test(one_refusal_holds_until_the_call_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
