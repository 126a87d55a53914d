/** Words in a command or task that lead one to expect a kind of change. */
export const EDITING =
  /fix|format|\bfmt|lint|pretti|\bblack\b|isort|ruff|biome|codemod|refactor|renam|replac|rewrit|migrat|upgrad|updat|bump|version|patch|edit|chang|\badd|remov|implement|convert|sync|sort|tidy|install|\binit|set ?up|configur|--write|修|改|更新|添加|格式/i;
export const GENERATING = /gen\b|generat|codegen|\bdocs?\b|protoc|scaffold|snapshot|changelog|生成/i;
export const MIGRATING =
  /migrat|seed|backfill|import|ingest|\betl\b|sync|refresh|updat|upgrad|serve|\bdev\b|迁移|导入|更新/i;
export const INSTALLING = /install|set ?up|bootstrap|安装/i;
/** Work that reads the sources and has no cause to alter them. */
export const READING =
  /test|build|compil|check|packag|\bdist\b|backup|back up|clean|\bdocs?\b|reference|bench|coverage|report|audit|^make$|测试|构建|编译|检查/i;
