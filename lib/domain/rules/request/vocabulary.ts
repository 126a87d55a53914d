// A word here asks for nothing by itself: only as the verb of a request, and only of the thing that it governs.

/** `tidy` reaches only what is disposable. `copy` and `move` keep what they act on. */
export type Action =
  | "remove"
  | "tidy"
  | "discard"
  | "replace"
  | "write"
  | "move"
  | "copy"
  | "edit"
  | "set-up"
  | "permit"
  | "rewrite"
  | "push"
  | "run"
  | "look";

interface Verbs {
  /** In the imperative. A `_` stands for a space. */
  english: string;
  chinese: string;
  /** Beginnings of words in German, French, Spanish, Portuguese, Italian, Russian, Japanese and Korean. */
  others?: string;
}

export const VERBS: Record<Action, Verbs> = {
  remove: {
    english: `delete remove rm erase wipe wipe_out purge drop nuke trash destroy uninstall ditch scrap strip bin toss get_rid_of
      throw_away throw_out take_out rip_out clear_out clean_out blow_away tear_down clear empty truncate`,
    chinese: "删除 删掉 删了 删 移除 清除 清空 清掉 去掉 卸载",
    others: "lösch entfern supprim effac elimin borr apag remov cancell удал 削除 消して 삭제",
  },
  tidy: {
    english: "clean_up cleanup clean tidy_up tidy prune free_up dedupe deduplicate",
    chinese: "清理 整理 清一下 释放",
  },
  discard: {
    english: "discard revert undo reset restore roll_back rollback abandon back_out start_over",
    chinese: "丢弃 撤销 还原 回滚 重置 恢复 放弃 回退",
    others: "verwirf verwerf annul descart отмен 破棄",
  },
  replace: {
    english: `replace overwrite rewrite regenerate recreate rebuild redo refresh retrain reinstall translate convert compress resize
      optimise optimize`,
    chinese: "替换 覆盖 重建 重写 重新生成 重新构建 重新编译 重新安装",
    others: "ersetz überschreib remplac reemplaz substitu замен 上書き",
  },
  write: { english: "save export write output dump generate", chinese: "保存 导出 写入 写到 输出到 生成" },
  move: {
    english: "move rename organise organize reorganise reorganize put rotate",
    chinese: "移动 移到 重命名 改名 轮转",
  },
  copy: { english: "copy back_up backup archive", chinese: "备份 复制 拷贝 归档 打包" },
  edit: {
    english: `fix edit update change modify add append insert set bump upgrade refactor format reformat sort correct adjust reword shorten
      implement disable enable turn switch skip migrate seed import apply point use`,
    chinese:
      "修复 修改 修正 更新 添加 增加 追加 加上 加 改 实现 调整 设置 升级 迁移 导入 重构 格式化 优化 关闭 禁用 启用",
  },
  "set-up": {
    english: "install set_up setup configure create register schedule",
    chinese: "安装 配置 创建 初始化 部署",
  },
  permit: { english: "chmod chown make give grant allow", chinese: "权限" },
  rewrite: { english: "squash rebase amend", chinese: "变基 合并提交" },
  push: { english: "push publish", chinese: "推送" },
  run: { english: "run execute", chinese: "运行 执行" },
  look: {
    english: "check list show read find summarise summarize explain review test tell look build commit",
    chinese: "检查 查看 看看 分析 列出 统计 读取 审查",
  },
};

/** What may stand before the verb of a request. */
export const LEAD_IN =
  /^(?:(?:please|pls|just|now|then|also|first|next|finally|so|ok|okay|yes|yeah|and|go ahead|feel free to|help me(?: to)?|make sure to|remember to|time to|let's|let us|simply|completely|permanently|force|(?:can|could|would|will) (?:you|we)|you (?:can|may|should)|(?:i|we)(?:'d| would)? (?:want|need|like)(?: you)? to|(?:we|i) should|need to|(?:it's|it is) (?:ok|okay|fine|safe) to|bitte|por favor|merci de)(?:[ -]+|$))+/i;

export const REFUSAL =
  /\b(?:don'?t|do not|not|never|no|nothing|without|except|excluding|apart from|other than|keep|leave|preserve|retain|spare|avoid|stays?|remains?|still need|nicht|kein\w*|außer|behalte?|pas|sauf|garde|sin|excepto|salvo|não|non)\b|n't\b|(?:^|\s)(?:не|кроме)\s|不要|不能|不得|不许|不用|不可|别|勿|禁止|保留|除了|ないで|以外|하지 마|말고/i;

/** "I don't need the drafts" refuses nothing. */
export const UNWANTED =
  /^(?:i|we) (?:don'?t|do not|no longer|won'?t) (?:need|want|use|care about) (.+?)(?: any ?more| now)?$/i;

/** Words that do not narrow down which things are meant. */
export const FILLERS = `the a an my our this that these those all any every each both of old stale unused obsolete outdated leftover legacy
  entire whole existing current previous remaining unneeded unnecessary useless local dev two three too please now again completely
  entirely permanently for me us good der die das den alle alte alten le la les el los o os il`;

/** Words for files as such. */
export const CONTAINERS =
  "file folder directory dir subfolder content everything stuff thing script module one ordner datei dateien fichier dossier archivo carpeta";
export const WHOLE_PROJECT = "repo repository project workspace here tree root disk space machine git";
