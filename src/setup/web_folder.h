/* web_folder.h - the folder under a shared host's document root that holds our programs. */
#pragma once

#include "config/config.h"

/* Whether `path` is in the folder, or in the document root that it and its URL imply. Either may
 * be NULL. */
bool web_folder_exposes(struct arena *arena, const char *folder, const char *url, const char *path);

/* The configuration that the folder serves, or NULL. */
const char *web_folder_owner(struct arena *arena, const char *folder);

/* Refuses a folder that holds a site, or serves another configuration. */
MUST_USE bool web_folder_check(struct arena *arena, const char *folder, const char *config_path,
                               struct error *err);

/* Each file is replaced in one step, so requests may go on meanwhile. `remark` is set if the
 * .htaccess needs the user's attention. */
MUST_USE bool web_folder_install(struct arena *arena, const char *folder, const char *config_path,
                                 const char **remark, struct error *err);
