/* What Transformers' AutoTokenizer adds to a vocabulary or a tokenizer.json: the tokenizer's class
 * and the settings in tokenizer_config.json, special_tokens_map.json and added_tokens.json. */
#pragma once

#include "tokenizer/added.h"

/* What a class of Transformers does by default. */
typedef struct tokenizer_family {
    const char *const *classes; /* without "Tokenizer" and "Fast" */
    const char *const *model_types;
    const char *bos, *eos, *unk, *sep, *pad, *cls, *mask;
    bool mask_takes_space;
    bool keeps_chinese;  /* tokenize_chinese_chars does not override tokenizer.json */
    bool two_separators; /* between the texts of a pair */
} tokenizer_family;

/* Everything here lives in the arena that it was read into. */
typedef struct tokenizer_settings {
    const tokenizer_family *family; /* NULL for a class that takes tokenizer.json as it is */
    json config;                    /* tokenizer_config.json */
    json special_map;               /* special_tokens_map.json, unless `config` replaces it */
    json added_ids;                 /* added_tokens.json, likewise */
} tokenizer_settings;

/* Refuses a class that would tokenize in a way of its own. */
bool settings_read(arena *scratch, const char *folder, bool has_tokenizer_json,
                   tokenizer_settings *settings, error *err);

/* The content of "unk_token" and its like; NULL if there is none. */
const char *settings_special(const tokenizer_settings *settings, const char *key);

/* Whether the settings give `id` to an added token. */
bool settings_claim_id(const tokenizer_settings *settings, size_t id);

/* Adds the added and special tokens that the settings name. */
bool settings_add_tokens(const tokenizer_settings *settings, arena *memory, added_tokens *added,
                         const vocabulary *v, error *err);

/* Overrides a BertNormalizer's switches, as BERT's classes do even to a tokenizer.json. */
void settings_override_normalizer(const tokenizer_settings *settings, json stage);

/* 0 if there is no limit. */
size_t settings_max_length(const tokenizer_settings *settings);
