/* Which certificate authorities a connection trusts. */
#pragma once

#include <curl/curl.h>

#include "hub/settings.h"

/* Those that the settings name, or else the system's. */
void certificates_choose(CURL *curl, const hub_settings *settings);
