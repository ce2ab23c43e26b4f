import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.nutch.crawl.CrawlDatum;
import org.apache.nutch.crawl.Inlink;
import org.apache.nutch.crawl.Inlinks;
import org.apache.nutch.metadata.Metadata;
import org.apache.nutch.parse.Outlink;
import org.apache.nutch.parse.ParseData;
import org.apache.nutch.parse.ParseStatus;
import org.apache.nutch.parse.ParseText;
import org.apache.nutch.protocol.Content;
import org.apache.nutch.util.MimeUtil;

/**
 * Writes a segment or a LinkDb for the URLs of a CrawlDb, with Nutch's own classes and its compression; see pages.py.
 *
 * Usage: GenerateSegment CRAWLDB/current OUTPUT segment|linkdb EVERY FIRST. Of every EVERY fetched URLs, it takes
 * the one at FIRST.
 */
public class GenerateSegment {
    static final Configuration CONF = new Configuration();
    static final SplittableRandom RANDOM = new SplittableRandom(1);
    static final String[] LANGUAGES = {"en", "en", "en", "de", "fr"};
    static final String[] WORDS = new String[20_000];

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < WORDS.length; i++) {
            StringBuilder word = new StringBuilder();
            for (int syllables = 1 + RANDOM.nextInt(4); syllables > 0; syllables--) {
                word.append("bcdfghklmnprstvw".charAt(RANDOM.nextInt(16))).append("aeiou".charAt(RANDOM.nextInt(5)));
            }
            WORDS[i] = i % 50 == 49 ? word + "\u00e9" : word.toString();
        }
        int every = Integer.parseInt(args[3]);
        int first = Integer.parseInt(args[4]);
        for (var status : new Path(args[0]).getFileSystem(CONF).globStatus(new Path(args[0], "part-*"))) {
            List<String> urls = new ArrayList<>();
            try (var reader = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(new Path(status.getPath(), "data")))) {
                Text url = new Text();
                CrawlDatum datum = new CrawlDatum();
                for (long seen = 0; reader.next(url, datum); ) {
                    if (datum.getStatus() == CrawlDatum.STATUS_DB_FETCHED && seen++ % every == first) {
                        urls.add(url.toString());
                    }
                }
            }
            if (args[2].equals("linkdb")) {
                writeInlinks(new Path(args[1], status.getPath().getName()), urls);
            } else {
                writePages(new Path(args[1]), status.getPath().getName(), urls);
            }
        }
    }

    /** About seven inlinks a URL: most have one or two, and a few have thousands. */
    static void writeInlinks(Path part, List<String> urls) throws IOException {
        try (MapFile.Writer writer = mapFile(part, Inlinks.class)) {
            for (String url : urls) {
                Inlinks inlinks = new Inlinks();
                for (double left = Math.min(Math.pow(RANDOM.nextDouble(), -0.95), 10_000); left >= 1; left--) {
                    inlinks.add(new Inlink(urls.get(RANDOM.nextInt(urls.size())), words(3)));
                }
                writer.append(new Text(url), inlinks);
            }
        }
    }

    /** A page has about 50 outlinks, 5 KB of text, 30 KB of HTML, 14 headers and 7 tags. */
    static void writePages(Path segment, String part, List<String> urls) throws IOException {
        MimeUtil types = new MimeUtil(CONF);
        try (var list = sequenceFile(new Path(segment, "crawl_generate/" + part), CompressionType.NONE);
                var shares = sequenceFile(new Path(segment, "crawl_parse/" + part), CompressionType.RECORD);
                var fetches = mapFile(new Path(segment, "crawl_fetch/" + part), CrawlDatum.class);
                var contents = mapFile(new Path(segment, "content/" + part), Content.class);
                var parses = mapFile(new Path(segment, "parse_data/" + part), ParseData.class);
                var texts = mapFile(new Path(segment, "parse_text/" + part), ParseText.class)) {
            for (int page = 0; page < urls.size(); page++) {
                Text url = new Text(urls.get(page));
                list.append(url, GenerateCrawlDb.unfetched(RANDOM));
                CrawlDatum fetch = GenerateCrawlDb.attempted(GenerateCrawlDb.FETCHED, RANDOM);
                fetch.setStatus(CrawlDatum.STATUS_FETCH_SUCCESS);
                fetches.append(url, fetch);

                StringBuilder text = new StringBuilder();
                StringBuilder html = new StringBuilder("<html><body>");
                for (int left = 1 + RANDOM.nextInt(20); left > 0; left--) {
                    String paragraph = words(80);
                    text.append(paragraph).append('\n');
                    html.append("<p>").append(paragraph).append("</p>");
                }
                Outlink[] outlinks = new Outlink[RANDOM.nextInt(101)];
                for (int i = 0; i < outlinks.length; i++) {
                    // Nine of ten links stay nearby, and so mostly on the page's own host.
                    int target = RANDOM.nextInt(i % 10 == 9 ? urls.size() : 50);
                    outlinks[i] = new Outlink(urls.get((page + target) % urls.size()), words(3));
                    shares.append(new Text(outlinks[i].getToUrl()), new CrawlDatum(CrawlDatum.STATUS_LINKED, 86_400, 0.01f));
                    html.append("<li class=\"menu-item menu-item-type-post\"><div data-id=\"%x\">".formatted(RANDOM.nextInt()).repeat(7))
                        .append("<a href=\"%s\">%s</a>".formatted(outlinks[i].getToUrl(), outlinks[i].getAnchor()));
                }
                Metadata headers = headers();
                byte[] body = html.toString().getBytes(StandardCharsets.UTF_8);
                Content content = new Content(url.toString(), url.toString(), new byte[0], "text/html", headers, types);
                content.setContent(body);
                contents.append(url, content);
                parses.append(url, new ParseData(ParseStatus.STATUS_SUCCESS, words(7), outlinks, headers, tags()));
                texts.append(url, new ParseText(text.toString()));
            }
        }
    }

    static Metadata headers() {
        Metadata headers = new Metadata();
        headers.add("Content-Type", "text/html; charset=utf-8");
        for (String name : ("Date Server Connection Cache-Control ETag Last-Modified Vary Set-Cookie _fst_ "
                + "nutch.segment.name nutch.crawl.score nutch.content.digest nutch.fetch.time").split(" ")) {
            headers.add(name, Long.toHexString(RANDOM.nextLong()));
        }
        return headers;
    }

    static Metadata tags() {
        Metadata tags = new Metadata();
        tags.add("OriginalCharEncoding", "utf-8");
        tags.add("CharEncodingForConversion", "utf-8");
        tags.add("viewport", "width=device-width, initial-scale=1");
        tags.add("description", words(25));
        tags.add("keywords", words(6));
        tags.add("language", GenerateCrawlDb.pick(LANGUAGES, RANDOM));
        tags.add("robots", RANDOM.nextInt(20) == 0 ? "noindex, follow" : "index, follow, max-image-preview:large");
        return tags;
    }

    /** Words by Zipf's law. */
    static String words(int count) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < count; i++) {
            text.append(i == 0 ? "" : " ").append(WORDS[(int) Math.pow(WORDS.length, RANDOM.nextDouble()) - 1]);
        }
        return text.toString();
    }

    static MapFile.Writer mapFile(Path part, Class<? extends Writable> values) throws IOException {
        return new MapFile.Writer(CONF, part, MapFile.Writer.keyClass(Text.class),
            SequenceFile.Writer.valueClass(values), SequenceFile.Writer.compression(CompressionType.RECORD));
    }

    static SequenceFile.Writer sequenceFile(Path part, CompressionType compression) throws IOException {
        return SequenceFile.createWriter(CONF, SequenceFile.Writer.file(part), SequenceFile.Writer.keyClass(Text.class),
            SequenceFile.Writer.valueClass(CrawlDatum.class), SequenceFile.Writer.compression(compression));
    }
}
