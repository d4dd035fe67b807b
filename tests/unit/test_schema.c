#include "unit.h"

#include "base/embedded.h"
#include "store/schema.h"

extern const struct embedded migrations[];

START_TEST(schema_version_counts_the_migrations)
{
    int count = 0;
    while (migrations[count].name)
        count++;
    ck_assert_int_eq(count, SCHEMA_VERSION);
}
END_TEST

START_TEST(migrations_are_numbered_without_gaps)
{
    for (int i = 0; migrations[i].name; i++) {
        const char *number = arena_printf(arena, "%04d_", i + 1);
        assert_contains(migrations[i].name, number);
    }
}
END_TEST

void add_schema_tests(TCase *tests)
{
    tcase_add_test(tests, schema_version_counts_the_migrations);
    tcase_add_test(tests, migrations_are_numbered_without_gaps);
}
