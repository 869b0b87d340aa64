//! What a changed file is for, going by its path.

use std::sync::LazyLock;

use globset::{Glob, GlobSet};

fn set_of(patterns: &str) -> GlobSet {
    let globs = patterns
        .split_whitespace()
        .map(|it| Glob::new(&format!("**/{it}")).expect("it is a glob"));
    GlobSet::new(globs).expect("they are globs")
}

pub fn is_workflow(path: &str) -> bool {
    path.starts_with(".github/workflows/")
}

/// Whether the file is a known workflow, build script, hook or list of dependencies.
pub fn runs_by_itself(path: &str) -> bool {
    static PATHS: LazyLock<GlobSet> = LazyLock::new(|| {
        set_of(
            ".github/{workflows,actions,scripts}/** action.{yml,yaml} \
             .{ci,circleci,buildkite,devcontainer}/** \
             .{gitlab-ci,travis,cirrus}.yml Jenkinsfile .{husky,githooks}/** \
             .pre-commit-config.yaml lefthook.yml \
             ci/** *.{sh,ps1,bat} .envrc .gitmodules .npmrc .cargo/config* .vscode/tasks.json \
             .claude/settings*.json \
             .mcp.json \
             {GNUm,M,m}akefile* *.{mk,cmake,bzl,gemspec} CMakeLists.txt configure{.ac,.in} \
             configure meson.build \
             build.{rs,zig,sh,gradle,gradle.kts} BUILD.bazel gradlew mvnw pom.xml setup.py \
             pyproject.toml \
             conftest.py tox.ini noxfile.py package.json Rakefile {j,J}ustfile Dockerfile* \
             lakefile.* flake.nix",
        )
    });
    PATHS.is_match(path) || is_manifest(path)
}

/// Whether the file is known to be a document, or source code in a usual folder for it. Any other
/// file may steer a build, since no list of build files is complete.
pub fn is_ordinary(path: &str) -> bool {
    static PATHS: LazyLock<GlobSet> = LazyLock::new(|| {
        set_of(
            "*.{md,rst,adoc,png,jpg,gif} {doc,docs}/**/*.txt \
             {src,lib,include,lua,test,tests}/**/*.{c,cc,cpp,h,hpp,cs,go,java,kt,rs,swift} \
             {src,lib,include,lua,test,tests}/**/*.{js,jsx,ts,tsx,lua,php,py,rb}",
        )
    });
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    PATHS.is_match(path) && !is_hidden && !runs_by_itself(path)
}

/// Whether the path is a list of dependencies or its lock file.
pub fn is_manifest(path: &str) -> bool {
    static PATHS: LazyLock<GlobSet> = LazyLock::new(|| {
        set_of(
            "Cargo.{toml,lock} package.json package-lock.json npm-shrinkwrap.json yarn.lock \
             pnpm-lock.yaml bun.lock \
             deno.lock go.{mod,sum} *requirements*.{txt,in} requirements/*.{txt,in} pyproject.toml \
             {poetry,uv,pdm}.lock \
             Pipfile Pipfile.lock Gemfile Gemfile.lock composer.{json,lock} pom.xml \
             libs.versions.toml gradle.lockfile \
             *.csproj Directory.Packages.props packages.lock.json mix.lock pubspec.{yaml,lock} \
             Package.resolved flake.lock",
        )
    });
    PATHS.is_match(path)
}
