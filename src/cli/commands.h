/* commands.h - every command, in the order that help lists them. */
#pragma once

#include "cli/command.h"

extern const struct command command_doctor;
extern const struct command command_emit;
extern const struct command command_endpoint_add;
extern const struct command command_endpoint_disable;
extern const struct command command_endpoint_enable;
extern const struct command command_endpoint_list;
extern const struct command command_endpoint_remove;
extern const struct command command_endpoint_rotate;
extern const struct command command_erase;
extern const struct command command_events;
extern const struct command command_init;
extern const struct command command_migrate;
extern const struct command command_reconcile;
extern const struct command command_password;
extern const struct command command_portal_link;
extern const struct command command_recheck;
extern const struct command command_rejected;
extern const struct command command_replay;
extern const struct command command_show;
extern const struct command command_simulate;
extern const struct command command_status;
extern const struct command command_sweep;
extern const struct command command_verify;

/* Ends in NULL. */
extern const struct command *const commands[];
