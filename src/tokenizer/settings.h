/* What Transformers' AutoTokenizer adds to a vocabulary or a tokenizer.json: the tokenizer's class
 * and the settings in tokenizer_config.json, special_tokens_map.json and added_tokens.json. */
#pragma once

#include "tokenizer/added.h"
#include "tokenizer/family.h"

/* Everything here lives in the arena that it was read into. */
typedef struct tokenizer_settings {
    const tokenizer_family *family; /* NULL for a class that takes tokenizer.json as it is */
    bool guessed;                   /* no class is stated */
    bool bare;                      /* there is a tokenizer.json, and nothing else */
    json config;                    /* tokenizer_config.json */
    json special_map;               /* special_tokens_map.json, unless `config` replaces it */
    json added_ids;                 /* added_tokens.json, likewise */
} tokenizer_settings;

/* Reads the three files; files_choose supplies the rest. */
bool settings_read(arena *scratch, const char *folder, tokenizer_settings *settings, error *err);

/* The content of "unk_token" and its like; NULL if there is none. */
const char *settings_special(const tokenizer_settings *settings, const char *key);

/* Whether the settings give `id` to an added token. */
bool settings_claim_id(const tokenizer_settings *settings, size_t id);

/* Adds the added and special tokens that the settings name. */
bool settings_add_tokens(const tokenizer_settings *settings, arena *memory, added_tokens *added,
                         const vocabulary *v, error *err);

/* Sets the switches that Transformers overrides even in a tokenizer.json. */
void settings_override(const tokenizer_settings *settings, json description);

/* 0 if there is no limit. */
size_t settings_max_length(const tokenizer_settings *settings);
