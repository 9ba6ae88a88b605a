/* Names, settings and the guards on paths. tests/test_hub.py covers what needs a server. */
#include "unit.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/text.h"
#include "hub/checksum.h"
#include "hub/hub.h"
#include "hub/settings.h"
#include "hub/url.h"
#include "os/path.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

static arena memory;
static const char *home;

/* An empty home folder, and none of the caller's settings. */
static int set_up(void **state)
{
    (void)state;
    for (const char *const *name =
             TEXTS("HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE",
                   "XDG_CACHE_HOME", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_TOKEN",
                   "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                   "HF_HUB_ETAG_TIMEOUT", "http_proxy", "all_proxy", "ALL_PROXY");
         *name; name++)
        unsetenv(*name);
    home = mkdtemp(arena_strdup(&memory, "/tmp/onnxpress-hub-XXXXXX"));
    return home ? setenv("HOME", home, 1) : -1;
}

static int tear_down(void **state)
{
    (void)state;
    folder_remove(home);
    arena_free(&memory);
    return 0;
}

static const char *save(const char *name, const char *text)
{
    error err = {0};
    const char *path = path_join(&memory, home, name);
    assert_true(folder_create(path_parent(&memory, path), &err));
    assert_true(file_save(path, text, strlen(text), &err));
    return path;
}

static hub_settings current_settings(void)
{
    error err = {0};
    hub_settings settings;
    assert_true(hub_settings_read(&memory, &settings, &err));
    return settings;
}

TEST(names_are_read)
{
    static const char *const cases[][3] = {
        {"gpt2", "gpt2", "main"},
        {"Org_1/a-b.c", "Org_1/a-b.c", "main"},
        {"org/name@v1.0", "org/name", "v1.0"},
        {"name@refs/pr/3", "name", "refs/pr/3"},
        {"hf://org/name@dev", "org/name", "dev"},
        {"https://huggingface.co/org/name", "org/name", "main"},
        {"https://huggingface.co/org/name/?library=x#top", "org/name", "main"},
        {"https://huggingface.co/org/name.git", "org/name", "main"},
        {"https://huggingface.co/org/name/discussions/2", "org/name", "main"},
        {"https://huggingface.co/org/tree", "org/tree", "main"},
        {"https://huggingface.co/gpt2/tree/dev", "gpt2", "dev"},
        {"huggingface.co/org/name/blob/v2/config.json", "org/name", "v2"},
        {"https://hf.co/org/name/tree/refs%2Fpr%2F3", "org/name", "refs/pr/3"},
        {"https://hf.co/org/name/resolve/refs/pr/3/model.safetensors", "org/name", "refs/pr/3"},
        {"https://hf.co/org/name/commit/" COMMIT, "org/name", COMMIT},
        {"https://mirror.example/hub/org/name", "org/name", "main"},
    };
    setenv("HF_ENDPOINT", "https://mirror.example/hub/", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error err = {0};
        hub_name name = {0};
        hub_parse_name(&memory, cases[i][0], &name, &err);
        assert_no_error(&err);
        assert_string_equal(name.repository, cases[i][1]);
        assert_string_equal(name.revision, cases[i][2]);
    }
}

TEST(other_text_is_not_a_name)
{
    static const char *const cases[][2] = {
        {"", "neither a folder"},
        {"./bert", "neither a folder"},
        {"../bert", "neither a folder"},
        {"/models/bert", "neither a folder"},
        {"bert/", "neither a folder"},
        {"a/b/c", "neither a folder"},
        {"my model", "neither a folder"},
        {"org--name", "neither a folder"},
        {"https://huggingface.co/", "neither a folder"},
        {"org/name@", "valid revision"},
        {"org/name@../../x", "valid revision"},
        {"org/name@a\nb", "valid revision"},
        {"https://hf.co/org/name/tree/%2E%2E%2Fx", "valid revision"},
        {"https://hf.co/org/name/tree/main/encoder", "a folder of a repository"},
        {"https://hf.co/org/name/blob/main/encoder/config.json", "a folder of a repository"},
        {"https://huggingface.co/datasets/org/name", "not a model"},
        {"https://huggingface.co.example/org/name", "not a model's address"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error err = {0};
        hub_name name;
        assert_false(hub_parse_name(&memory, cases[i][0], &name, &err));
        assert_error(&err, ERROR_NOT_FOUND, cases[i][1]);
    }
}

TEST(every_accepted_name_stays_inside_the_cache)
{
    static const char *const pieces[] = {"a", "b",  "/", "/",   ".",   "..",    "@",    "%",
                                         "?", "\\", "-", "%2F", "%2E", "tree/", "refs/"};
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 5000; round++) {
        const char *text = round % 2 ? "a" : "hf.co/a/b/tree/";
        for (size_t left = random_below(&seed, 7); left > 0; left--)
            text =
                arena_printf(&memory, "%s%s", text, pieces[random_below(&seed, COUNT_OF(pieces))]);
        error err = {0};
        hub_name name;
        if (!hub_parse_name(&memory, text, &name, &err))
            continue;
        accepted++;
        assert_true(path_stays_inside(name.repository) && path_stays_inside(name.revision));
    }
    assert_true(accepted > 500);
}

TEST(an_origin_is_scheme_host_and_port)
{
    static const char *const cases[][2] = {
        {"https://Hub.Example:443/a?signature=1", "https://hub.example"},
        {"http://hub.example/a", "http://hub.example"},
        {"http://hub.example:443/a", "http://hub.example:443"},
        {"https://name:password@hub.example:8443", "https://hub.example:8443"},
        {"https://hub.example@other.example/", "https://other.example"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(url_origin(&memory, cases[i][0]), cases[i][1]);
    assert_null(url_origin(&memory, "ftp://hub.example/a"));
    assert_null(url_origin(&memory, "hub.example"));
    assert_string_equal(url_encode(&memory, "a b/é?#%.json", "/"), "a%20b/%C3%A9%3F%23%25.json");
}

TEST(the_most_specific_variable_places_the_cache)
{
    assert_string_equal(current_settings().cache,
                        path_join(&memory, home, ".cache/huggingface/hub"));
    setenv("XDG_CACHE_HOME", "/x", 1);
    assert_string_equal(current_settings().cache, "/x/huggingface/hub");
    setenv("HF_HOME", "~/h", 1);
    assert_string_equal(current_settings().cache, path_join(&memory, home, "h/hub"));
    setenv("HUGGINGFACE_HUB_CACHE", "$XDG_CACHE_HOME/a${XDG_CACHE_HOME}/$HF_TOKEN/${/$", 1);
    assert_string_equal(current_settings().cache, "/x/a/x/$HF_TOKEN/${/$");
    setenv("HF_HUB_CACHE", "/c", 1);
    assert_string_equal(current_settings().cache, "/c");
}

TEST(the_most_specific_token_wins)
{
    assert_null(current_settings().token);
    save(".cache/huggingface/token", "\xEF\xBB\xBF"
                                     "usual\r\n");
    assert_string_equal(current_settings().token, "usual");
    setenv("HF_TOKEN_PATH", save("elsewhere", "chosen"), 1);
    setenv("HF_TOKEN", " ", 1);
    assert_string_equal(current_settings().token, "chosen");
    setenv("HUGGING_FACE_HUB_TOKEN", "older", 1);
    assert_string_equal(current_settings().token, "older");
    setenv("HF_TOKEN", " newer\n", 1);
    assert_string_equal(current_settings().token, "newer");
}

static bool has_checksum(const char *text, const char *etag)
{
    error err = {0};
    bool matches = false;
    const file *source = file_open(&memory, save("blob", text), &err);
    assert_true(checksum_in_etag(etag));
    assert_true(checksum_matches(source, etag, NULL, "blob", &matches, &err));
    return matches;
}

/* From `git hash-object` and `sha256sum`. */
TEST(checksums)
{
    assert_true(has_checksum("", "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"));
    assert_true(has_checksum("abc", "f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f"));
    assert_false(has_checksum("abd", "f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f"));
    assert_true(
        has_checksum("abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"));
    assert_false(checksum_in_etag("5f3-abc"));
}

TEST(offline_the_cache_answers_and_no_name_leaves_it)
{
    setenv("HF_HUB_OFFLINE", "1", 1);
    setenv("HF_HUB_CACHE", home, 1);
    const hub_name name = {"org/name", "main"};
    error err = {0};
    save("models--org--name/refs/main", "../..");
    save("models--org--name/snapshots/" COMMIT "/sub/a.json", "{}");
    assert_null(hub_open(&memory, name, NULL, &err));
    assert_error(&err, ERROR_NOT_FOUND, "offline mode");

    error_clear(&err);
    save("models--org--name/refs/main", COMMIT "\n");
    hub_snapshot *snapshot = hub_open(&memory, name, NULL, &err);
    assert_no_error(&err);
    assert_string_equal(hub_commit(snapshot), COMMIT);
    assert_true(hub_is_offline(snapshot));
    bool found = false;
    assert_true(hub_fetch(snapshot, "sub/a.json", &found, &err) && found);
    assert_true(hub_fetch(snapshot, "b.json", &found, &err) && !found);
    for (const char *const *outside = TEXTS("../../refs/main", "/a.json", ""); *outside;
         outside++) {
        error_clear(&err);
        assert_false(hub_fetch(snapshot, *outside, &found, &err));
        assert_error(&err, ERROR_INPUT, "outside");
    }
}

static bool cancel(void *user, progress_step step, const char *subject, uint64_t done,
                   uint64_t total)
{
    (void)user, (void)step, (void)subject, (void)done, (void)total;
    return false;
}

TEST(a_hub_that_never_answers_can_be_cancelled)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int silent = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(silent >= 0 && bind(silent, (struct sockaddr *)&address, size) == 0 &&
                listen(silent, 1) == 0 &&
                getsockname(silent, (struct sockaddr *)&address, &size) == 0);
    setenv("HF_ENDPOINT", arena_printf(&memory, "http://127.0.0.1:%d", ntohs(address.sin_port)), 1);
    error err = {0};
    const progress listener = {cancel};
    assert_null(hub_open(&memory, (hub_name){"org/name", "main"}, &listener, &err));
    assert_error(&err, ERROR_CANCELLED, "cancelled");
    close(silent);
}

#define ISOLATED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(names_are_read),
        ISOLATED(other_text_is_not_a_name),
        ISOLATED(every_accepted_name_stays_inside_the_cache),
        ISOLATED(an_origin_is_scheme_host_and_port),
        ISOLATED(the_most_specific_variable_places_the_cache),
        ISOLATED(the_most_specific_token_wins),
        ISOLATED(checksums),
        ISOLATED(offline_the_cache_answers_and_no_name_leaves_it),
        ISOLATED(a_hub_that_never_answers_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
