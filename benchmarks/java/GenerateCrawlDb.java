import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.MapWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;
import org.apache.nutch.crawl.CrawlDatum;
import org.apache.nutch.metadata.Nutch;
import org.apache.nutch.protocol.ProtocolStatus;

/**
 * Writes a CrawlDb with Nutch's own classes. Its shape comes in system properties; see crawldb.py.
 *
 * URLs are made in sorted order, so memory follows the hosts. Each host has a random stream of its own,
 * so a change to one host leaves the others as they were.
 */
public class GenerateCrawlDb {
    static final long URLS = Long.getLong("urls");
    static final int HOSTS = Integer.getInteger("hosts");
    static final int PARTS = Integer.getInteger("parts");
    static final int URL_LENGTH = Integer.getInteger("url_length");
    static final int EXTRA_METADATA = Integer.getInteger("extra_metadata");
    static final int CHANGED_PERCENT = Integer.getInteger("changed_percent");
    static final int MOST_GAINED = 2;

    /** Each host's first URL is fetched. This is the chance for the others that makes 60% in all. */
    static final double UNFETCHED_CHANCE = 0.6 * URLS / (URLS - HOSTS);
    static final long CRAWL_START = 1_750_000_000_000L;
    static final int DAY = 86_400;
    static final int INTERVAL = 30 * DAY;

    static final String[] SUFFIXES = {"com", "com", "com", "org", "net", "de", "io", "co.uk", "com.au", "ac.jp"};
    static final String[] SUBDOMAINS = {"www.", "", "blog.", "shop.", "docs."};
    static final String[] SORTED_SECTIONS = {"about", "blog", "docs", "news", "shop", "wiki"};
    static final String[] WORDS = (
        "atlas autumn bridge city council data energy film garden guide health how index island market music "
        + "new night open plan price report review river school science sport the travel water week world"
    ).split(" ");
    static final String[] CONTENT_TYPES = {"text/html", "text/html", "text/html", "application/pdf"};

    record Host(String root, long urls, long seed, int gained) {}

    record Outcome(int percent, byte status, int protocolStatus, String httpCode) {}

    static final Outcome FETCHED = new Outcome(75, CrawlDatum.STATUS_DB_FETCHED, ProtocolStatus.SUCCESS, "200");
    static final Outcome[] OUTCOMES = {
        FETCHED,
        new Outcome(8, CrawlDatum.STATUS_DB_NOTMODIFIED, ProtocolStatus.NOTMODIFIED, "304"),
        new Outcome(6, CrawlDatum.STATUS_DB_GONE, ProtocolStatus.NOTFOUND, "404"),
        new Outcome(5, CrawlDatum.STATUS_DB_REDIR_PERM, ProtocolStatus.MOVED, "301"),
        new Outcome(3, CrawlDatum.STATUS_DB_REDIR_TEMP, ProtocolStatus.TEMP_MOVED, "302"),
        new Outcome(3, CrawlDatum.STATUS_DB_DUPLICATE, ProtocolStatus.SUCCESS, "200"),
    };

    public static void main(String[] args) throws IOException {
        if (HOSTS < 1 || URLS < HOSTS) {
            throw new IllegalArgumentException("needs at least one host, and a URL for each");
        }
        List<MapFile.Writer> parts = openParts(new Path(args[0]));
        HashPartitioner<Text, CrawlDatum> partitioner = new HashPartitioner<>();
        for (Host host : sortedHosts(new SplittableRandom(Long.getLong("seed")))) {
            SplittableRandom random = new SplittableRandom(host.seed);
            long count = host.urls + host.gained;
            for (long page = 0; page < count; page++) {
                Text url = new Text(url(host, page, random));
                CrawlDatum datum = page == 0 || page >= host.urls ? attempted(FETCHED, random) : datum(random);
                parts.get(partitioner.getPartition(url, datum, PARTS)).append(url, datum);
            }
        }
        for (MapFile.Writer part : parts) {
            part.close();
        }
    }

    static List<MapFile.Writer> openParts(Path current) throws IOException {
        Configuration conf = new Configuration();
        CompressionType type = CompressionType.valueOf(System.getProperty("compression"));
        CompressionCodec codec = new CompressionCodecFactory(conf).getCodecByName(System.getProperty("codec"));
        if (codec == null) {
            throw new IllegalArgumentException("Hadoop has no codec " + System.getProperty("codec"));
        }
        List<MapFile.Writer> parts = new ArrayList<>();
        for (int part = 0; part < PARTS; part++) {
            parts.add(new MapFile.Writer(
                conf,
                new Path(current, String.format("part-r-%05d", part)),
                MapFile.Writer.keyClass(Text.class),
                SequenceFile.Writer.valueClass(CrawlDatum.class),
                SequenceFile.Writer.compression(type, type == CompressionType.NONE ? null : codec)));
        }
        return parts;
    }

    /** One to five hosts a domain. Each has one URL, and the rest are dealt out by Zipf's law. */
    static List<Host> sortedHosts(SplittableRandom random) {
        double totalWeight = 0;
        for (int rank = 1; rank <= HOSTS; rank++) {
            totalWeight += 1.0 / rank;
        }
        List<Host> hosts = new ArrayList<>();
        double weight = 0;
        long dealt = 0;
        for (int number = 0; hosts.size() < HOSTS; number++) {
            String domain = pick(WORDS, random) + number + "." + pick(SUFFIXES, random);
            int size = Math.min(1 + random.nextInt(SUBDOMAINS.length), HOSTS - hosts.size());
            for (int i = 0; i < size; i++) {
                weight += 1.0 / (hosts.size() + 1);
                long share = Math.round((URLS - HOSTS) * (weight / totalWeight)) - dealt;
                dealt += share;
                String root = (random.nextInt(5) == 0 ? "http://" : "https://") + SUBDOMAINS[i] + domain + "/";
                int gained = CHANGED_PERCENT / 100 + (hosts.size() % 100 < CHANGED_PERCENT % 100 ? 1 : 0);
                hosts.add(new Host(root, 1 + share, random.nextLong(), gained));
            }
        }
        hosts.sort(Comparator.comparing(Host::root));
        return hosts;
    }

    /** The section and the padded page number both rise with `page`, which keeps the URLs sorted. */
    static String url(Host host, long page, SplittableRandom random) {
        if (page == 0) {
            return host.root;
        }
        String number = Long.toString(page);
        StringBuilder url = new StringBuilder(host.root)
            .append(SORTED_SECTIONS[(int) (page * SORTED_SECTIONS.length / (host.urls + MOST_GAINED))])
            .append('/')
            .append("0".repeat(Long.toString(host.urls + MOST_GAINED).length() - number.length()))
            .append(number);
        return withWords(url, URL_LENGTH * 3 / 4 + random.nextInt(URL_LENGTH / 2 + 1), random);
    }

    static CrawlDatum datum(SplittableRandom random) {
        if (random.nextDouble() < UNFETCHED_CHANCE) {
            return unfetched(random);
        }
        int roll = random.nextInt(100);
        for (Outcome outcome : OUTCOMES) {
            roll -= outcome.percent;
            if (roll < 0) {
                return attempted(outcome, random);
            }
        }
        throw new IllegalStateException("the outcomes do not add up to 100%");
    }

    static CrawlDatum unfetched(SplittableRandom random) {
        CrawlDatum datum = new CrawlDatum(CrawlDatum.STATUS_DB_UNFETCHED, INTERVAL, (float) random.nextDouble());
        datum.setFetchTime(CRAWL_START + random.nextLong(20_000L * DAY));
        return datum;
    }

    static CrawlDatum attempted(Outcome outcome, SplittableRandom random) {
        CrawlDatum datum = unfetched(random);
        datum.setStatus(outcome.status);
        datum.setModifiedTime(datum.getFetchTime());
        datum.setFetchTime(datum.getFetchTime() + 1000L * INTERVAL);
        byte[] signature = new byte[16];
        random.nextBytes(signature);
        datum.setSignature(signature);

        MapWritable metadata = datum.getMetaData();
        metadata.put(Nutch.WRITABLE_PROTO_STATUS_KEY, new ProtocolStatus(outcome.protocolStatus));
        metadata.put(Nutch.PROTOCOL_STATUS_CODE_KEY, new Text(outcome.httpCode));
        metadata.put(new Text("Content-Type"), new Text(pick(CONTENT_TYPES, random)));
        metadata.put(new Text("_rs_"), new IntWritable(20 + random.nextInt(2000)));
        for (int i = 0; i < EXTRA_METADATA; i++) {
            metadata.put(new Text("meta." + i), new Text(withWords(new StringBuilder(), 40, random)));
        }
        return datum;
    }

    /** Fills `text` up to `length` with words. What it already holds is never cut. */
    static String withWords(StringBuilder text, int length, SplittableRandom random) {
        int end = Math.max(length, text.length());
        while (text.length() < end) {
            text.append('-').append(pick(WORDS, random));
        }
        return text.substring(0, end);
    }

    static String pick(String[] choices, SplittableRandom random) {
        return choices[random.nextInt(choices.length)];
    }
}
