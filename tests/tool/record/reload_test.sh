# A plugin that is unloaded and reloaded, in two versions, keeps one row for each zone.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
need jq

expect_status 0 zoe record --no-inject -o reload.zoe -- \
    record_reloader "$TEST_LIB_DIR"/librecord_game_code_{1,2}.so
expect_status 0 zoe report --json reload.zoe
expect_equal "$(jq -c '[.complete, (.zones | sort_by(.name)[] | .name, .count)]' stdout)" \
    '[true,"new code",50,"old code",50,"update",100]'
