# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# Made-up OS layers, in a copy of the tree that gains nothing but their folder.

# guide_block LANGUAGE: that code block of the porting guide.
guide_block() {
    sed -n "/^## Porting/,\$ { /^   \`\`\`$1\$/,/^   \`\`\`\$/ { /\`\`\`/d; s/^   //; p } }" \
        "$root/CONTRIBUTING.md"
}

# Each block's first line names its file.
write_guide_file() {
    local path
    path=$(guide_block "$1" | grep -om 1 'src/myos/[a-z_.]*')
    guide_block "$1" >"$path"
}

leg port "made-up layers with one feature run on this kernel"
leg_port() {
    need_build_tools
    rm -rf "$out/port"
    mkdir -p "$out/port/src/myos"
    tar -c --exclude=./build --exclude=./.git . | tar -x -C "$out/port"
    cd "$out/port" || exit
    write_guide_file c
    write_guide_file cmake

    # The guide's commands, but for ctest's options and a quicker build.
    local configure compile test info
    { read -ra configure && read -ra compile && read -ra test && read -ra info; } < <(guide_block sh)
    quietly "${configure[@]}" -G Ninja -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0
    quietly "${compile[@]}"
    record_ctest "$PWD/build/myos" "${test[@]}"
    "${info[@]}" >info.txt
    check "info names the layer" grep -q ', myos layer$' info.txt
    check "info has its feature" grep -q '^  peer-watching *yes' info.txt
    check "info lacks the others" grep -q '^  binding *no: not built in$' info.txt
    check "no test of the feature is skipped" test -z "$(grep 'lacks peer-watching' "$results")"

    # A system that lists threads but cannot bind them, and with --all some other lone features.
    # Their files are copies of Linux's, which the tests must not know by name.
    cp src/linux/*.c src/myos
    local feature features=(thread-listing)
    [[ -z $all ]] || features+=(binding thread-naming huge-pages shm-recovery numa-policies)
    for feature in "${features[@]}"; do
        tr '\n' ' ' <src/linux/layer.cmake | grep -o "fabosd_provide($feature [^)]*)" |
            sed 's| linux/| myos/|g' >src/myos/layer.cmake
        quietly "${compile[@]}"
        [[ -n $all$only ]] || local only='^(bind|command|threads)'
        record_ctest "$PWD/build/myos" "${test[@]}"
    done
}
